"""Published results beside ours, through the public interface. Run `make reproduce`."""
