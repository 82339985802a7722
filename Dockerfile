# Two targets: `service` (the API, with no torch) and `worker`.
FROM python:3.12-slim AS base
RUN useradd --create-home --uid 1000 ridgelab && install -d -o ridgelab -m 700 /var/lib/ridgelab
ENV RIDGELAB_HOME=/var/lib/ridgelab PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/src/constraints.txt
COPY constraints.txt /src/

FROM base AS service
# For Chinese, Japanese and Korean names in figures.
RUN apt-get update && apt-get install --yes --no-install-recommends fonts-wqy-microhei && rm -rf /var/lib/apt/lists/*
COPY . /src
RUN pip install "/src[service]"
USER ridgelab
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/v1/health')"]
CMD ["ridgelab", "serve", "--host=0.0.0.0", "--port=8000", "--workers=0"]

FROM base AS worker
# Several gigabytes with CUDA's libraries, so in a layer that outlives changes to the code.
RUN pip install torch
COPY . /src
RUN pip install "/src[worker]"
USER ridgelab
HEALTHCHECK --interval=30s --timeout=30s --start-period=120s CMD ["ridgelab", "worker", "--check"]
CMD ["ridgelab", "worker"]
