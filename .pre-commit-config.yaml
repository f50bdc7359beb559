# Install with `.venv/bin/pre-commit install`. The hooks use the project's own tools.
repos:
  - repo: local
    hooks:
      - id: lint
        name: format and lint
        entry: .venv/bin/python .ci/check.py format lint
        language: system
        pass_filenames: false
        types_or: [python, jupyter]
      - id: export
        name: the export is current, and imports run one way
        entry: .venv/bin/python .ci/check.py export layers
        language: system
        pass_filenames: false
        files: ^(nbs/|tests/|benchmarks/|dcscr_nb/|docs/|README\.md)
