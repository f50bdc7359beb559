"""Find what is broken in a built site. Its home page is the README, so that is checked too."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup


def faults(site: Path) -> list[str]:
    """Return each dead link or anchor, file loaded from elsewhere, and formula left as TeX."""
    paths = sorted(site.resolve().rglob("*.html"))
    pages = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}
    anchors = {path: {tag["id"] for tag in page(id=True)} for path, page in pages.items()}

    def of(path: Path) -> Iterator[str]:
        for tag in pages[path].select("[href], [src]"):
            address = tag.get("href", tag.get("src"))
            url = urlsplit(address)
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            target = target / "index.html" if target.is_dir() else target
            if url.scheme or url.netloc:
                if tag.name != "a" and url.scheme != "data":
                    yield f"loads {address} from elsewhere"
            elif not target.is_file() or target.suffix in (".ipynb", ".md"):
                yield f"no page {address}"
            elif url.fragment and unquote(url.fragment) not in anchors.get(target, ()):
                yield f"no anchor {address}"
        for formula in pages[path].select("span.math"):
            yield f"cannot set {formula.text}"

    found = (f"{path.relative_to(site.resolve())}: {fault}" for path in paths for fault in of(path))
    return list(dict.fromkeys(found))
