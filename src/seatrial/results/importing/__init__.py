"""From other people's files to rows of the table and of the store."""
