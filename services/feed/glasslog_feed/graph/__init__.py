"""`/_graph`: what each agent read, ran and changed, from public steps and versions alone."""
