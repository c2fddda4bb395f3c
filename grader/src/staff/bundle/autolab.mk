# The scores must be the last line, so messages go before them.
all:
	@tar -xf autograde.tar && rm -f autograde.tar
	@bash kit/grade.sh autolab "@FILE@" results.txt 2>&1
	@cat results.txt
