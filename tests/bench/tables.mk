# The default model against CatBoost, LightGBM and scikit-learn; see doc/recipe.md.
# DATA is the folder of the tables, or the one above it. TABLES="adult wine" chooses some.

bench-tables: $(BUILD)/bin/nnsim
ifneq ($(wildcard $(DATA)/tables.tsv $(DATA)/tables/tables.tsv),)
	@if $(PYTHON) -c 'import catboost, lightgbm, pandas, sklearn' 2>/dev/null; then \
	    $(PYTHON) -B tests/bench/tables.py --nnsim $< \
	        $(dir $(wildcard $(DATA)/tables.tsv $(DATA)/tables/tables.tsv)) $(TABLES); \
	else echo "Name a Python with catboost, lightgbm, pandas and scikit-learn in PYTHON=."; fi
else
	@echo "The tables' benchmark needs DATA, a folder with tables.tsv and the tables that it lists."
endif
