// Its tests fill in the tiling by hand.
