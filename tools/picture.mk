.PHONY: picture

# The README's picture, from a fresh run.
picture: install
	$(BIN)/python tools/replay_picture.py docs/replay.png
