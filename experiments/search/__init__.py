"""The evidence for retrieval, and the making of its shipped descriptors."""
