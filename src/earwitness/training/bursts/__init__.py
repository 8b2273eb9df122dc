"""Training and scoring the stages that handle vocal bursts."""
