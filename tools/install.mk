.PHONY: test-install

test-install:
	PYTHON=$(PYTHON) tools/check-install.sh
