"""The frame that pages stand in: navigation and sharing."""
