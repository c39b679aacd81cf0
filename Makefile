.PHONY: module
module:
	scripts/build-module
