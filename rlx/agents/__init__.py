"""The ways to learn, each assembled from interchangeable parts."""
