"""A multiple-choice debate, on AutoGen: three debaters, two rounds and a judge."""
