FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY app app
COPY migrations migrations
RUN python -m venv --without-pip /opt/perdure \
    && python -m pip --python /opt/perdure/bin/python install --constraint constraints.txt ".[otlp]"

FROM python:3.11-slim-bookworm
# bubblewrap confines scripts and commands. A new volume takes the owner of the folder that it covers.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home perdure \
    && install --directory --owner perdure /project/.perdure /workspaces
COPY --from=build /opt/perdure /opt/perdure

# The example project. Mount or copy your own over it.
WORKDIR /project
COPY agents agents
COPY kb kb
COPY skills skills
COPY tools tools

ENV PATH=/opt/perdure/bin:$PATH PYTHONUNBUFFERED=1 PERDURE_AUTH=keys PERDURE_WORKSPACE_DIR=/workspaces
USER 10001
EXPOSE 8000
HEALTHCHECK --interval=5s --start-period=60s \
    CMD ["python", "-c", "import os, urllib.request as r; r.urlopen('http://127.0.0.1:%s/readyz' % (os.getenv('PORT') or 8000))"]
CMD ["perdure", "serve", "--host", "0.0.0.0"]
