PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
INSTALLED := .venv/installed
WEIGHTS := benchmarks/weights.ipynb
RESULTS := $(wildcard nbs/*/*results.ipynb nbs/*/*performance.ipynb) benchmarks/cluster_sizing.ipynb
CHAPTERS := $(filter-out $(RESULTS),$(wildcard nbs/*.ipynb nbs/*/*.ipynb docs/*.ipynb))
export PATH := $(BIN):$(PATH)

.PHONY: demo test lab docs export outputs results weights released

demo: $(INSTALLED)  ## Run the pipeline on bundled images, and save a picture.
	$(BIN)/dcscr demo

test: $(INSTALLED)  ## Run every check. CHECKS picks some of them, by the start of their names.
	$(BIN)/python .ci/check.py $(CHECKS)

lab: $(INSTALLED)  ## Open the notebooks in JupyterLab. In a container, the user is often root.
	$(BIN)/jupyter lab --ip=127.0.0.1 --allow-root --notebook-dir=. nbs/index.ipynb \
	    --ContentsManager.pre_save_hook=docs.outputs.before_saving

docs: $(INSTALLED)  ## Build the site in _docs from the stored outputs, and check its links.
	$(BIN)/python docs/build.py

export: $(INSTALLED)  ## Format and clean the notebooks; write the package and the README from them.
	$(BIN)/python docs/outputs.py
	$(BIN)/ruff format -q .
	for folder in nbs tests benchmarks docs; do $(BIN)/nbdev_clean --fname $$folder; done
	find dcscr_nb -name '*.py' -delete
	$(BIN)/nbdev_export
	$(BIN)/python docs/readme.py

outputs: export  ## Refresh the stored outputs, apart from the results. PAGES picks some.
	$(BIN)/python .ci/refresh.py $(or $(PAGES),$(CHAPTERS))
	$(BIN)/python docs/readme.py

results: export  ## Rerun the long experiments. Needs DCSCR_DATA; PAGES picks some of them.
	$(BIN)/python .ci/refresh.py --slow $(or $(PAGES),$(RESULTS))

weights: export  ## Learn the default scorer's weights anew. Needs DCSCR_DATA.
	$(BIN)/python .ci/refresh.py --slow $(WEIGHTS)

released: $(INSTALLED)  ## Run the README and the tutorials of release 0.3.1 on today's package.
	MPLBACKEND=agg $(BIN)/python .ci/released.py >/dev/null

# This mode of install puts the checkout on the path, so notebooks can import tests and benchmarks.
.venv/installed: settings.ini setup.py
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[faces,dask,lab,dev]" -C editable_mode=compat
	touch $@
