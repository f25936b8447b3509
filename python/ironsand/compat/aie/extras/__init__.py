"""Types, arithmetic and the module context of the dialect style."""
