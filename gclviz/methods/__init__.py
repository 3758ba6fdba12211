"""One file per training method. `gclviz.registry` lists them."""
