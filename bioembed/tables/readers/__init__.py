"""One module for each format. A reader turns files into clips and opens no audio."""
