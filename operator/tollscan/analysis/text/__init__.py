"""What a text would make a model do, once its disguises are undone."""
