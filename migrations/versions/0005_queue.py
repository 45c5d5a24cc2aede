"""What the queue needs for fairness and for rolling deploys."""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    pass
