"""Everything that is read from disk, behind small cached interfaces."""
