grep -q mended state.txt
