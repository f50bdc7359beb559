PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test export outputs results

demo: .venv/installed  ## Run the pipeline on bundled images, and save a picture.
	$(BIN)/dcscr demo

test: .venv/installed  ## Lint, types, the export check, and every notebook.
	$(BIN)/python .ci/check.py

export: .venv/installed  ## Format and clean the notebooks, and write the package from them.
	$(BIN)/ruff format -q .
	$(BIN)/nbdev_clean
	find dcscr_nb -name '*.py' -delete
	$(BIN)/nbdev_export

outputs: export  ## Refresh the stored outputs, apart from nbs/results.
	$(BIN)/python .ci/refresh.py $(filter-out nbs/results/%,$(wildcard nbs/*.ipynb nbs/*/*.ipynb))

results: export  ## Rerun the long experiments. Needs DCSCR_DATA; PAGES picks some of them.
	$(BIN)/python .ci/refresh.py --slow $(or $(PAGES),$(wildcard nbs/results/*.ipynb))

.venv/installed: settings.ini setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[faces,dask,lab,dev]"
	touch $@
