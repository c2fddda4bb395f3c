# Autolab gives the upload whatever name the assessment has for it. So all that isn't ours is
# moved aside first, where unpacking can't overwrite it.
.PHONY: all
all:
	@upload=$$(mktemp -d upload.XXXXXX) && \
	find . -mindepth 1 -maxdepth 1 ! -name Makefile ! -name autograde.tar ! -name "$$upload" \
	  -exec mv -t "$$upload" {} + && \
	tar -xf autograde.tar && rm -f autograde.tar && \
	bash kit/autolab.sh "$$upload" 2>&1
