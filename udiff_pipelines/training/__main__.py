"""`accelerate launch -m udiff_pipelines.training --data DATA --output_dir RUN`"""

from ..cli.train import main

if __name__ == "__main__":
    main()
