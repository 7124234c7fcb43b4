rounds:
  - steps:
      - say: I am a script, and have read that.
