"""trl, whose trainers prepare their own data and compute their own loss."""
