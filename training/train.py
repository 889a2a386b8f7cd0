"""`accelerate launch training/train.py --data DATA --output_dir RUN`. `--help` lists the options."""

from udiff_pipelines.cli.train import main

if __name__ == "__main__":
    main()
