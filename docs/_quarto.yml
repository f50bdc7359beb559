# docs/build.py copies this to _proc, beside the pages and the sidebar that it writes there.
project:
  type: website
  output-dir: _docs
  render: ["*.md", "*.ipynb", data/README.md]

metadata-files: [sidebar.yml]

# Headings get the anchors that they have on GitHub, and a list needs no blank line before it.
from: markdown+gfm_auto_identifiers+lists_without_preceding_blankline-citations

execute:
  enabled: false

format:
  html:
    # No theme with web fonts, and maths as MathML, so the site loads nothing from elsewhere.
    theme: default
    html-math-method: mathml
    css: styles.css
    toc: true
    code-overflow: scroll
    grid:
      sidebar-width: 290px
      body-width: 920px
      margin-width: 200px

website:
  title: dcscr_nb
  page-navigation: true
  sidebar:
    style: docked
    search: true
    collapse-level: 1
