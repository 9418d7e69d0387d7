"""The biaxial LSTM: a roll of sixteenths, predicted along time and then along pitch."""
