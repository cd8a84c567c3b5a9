"""What members and moderators ask of the bot in chat, and what it says to them."""
