"""All that is kept on disk to be read again: model folders, and the cache of finished work."""
