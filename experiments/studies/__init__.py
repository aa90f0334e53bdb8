"""The reconstruction paper's studies, each as one command."""
