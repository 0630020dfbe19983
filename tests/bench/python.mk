# The Python package against the C call and ONNX Runtime; see doc/python.md.

bench-python: $(BUILD)/bench/python_fit
	@if $(PACKAGE_PYTHON) -c 'import cffi, onnx, onnxruntime, pandas, sklearn' 2>/dev/null; then \
	    $(MAKE) python-package && \
	    PYTHONPATH=$(BUILD)/python $(PACKAGE_PYTHON) -B tests/bench/python.py $<; \
	else echo "Name a Python with cffi, onnx, onnxruntime, pandas and scikit-learn in PYTHON=."; fi
