"""What a text holds besides its subject: fixed marks, and banners, disclaimers and adverts that recur."""
