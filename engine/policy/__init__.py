"""Whether and when the bot acts."""
