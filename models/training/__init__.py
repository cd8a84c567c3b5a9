"""The ranker's networks in PyTorch. The running bot never imports this package."""
