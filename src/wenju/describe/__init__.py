"""Labels and vectors to what people read: keywords, names, the cluster tree, the map and scores."""
