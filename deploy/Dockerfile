# From the repository's root: docker build -f deploy/Dockerfile -t tocsin .
FROM python:3.11-slim AS build
# Such as [s3], for a model store in a bucket.
ARG EXTRAS=""
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY models models
COPY pipelines pipelines
COPY workers workers
RUN python -m venv /opt/tocsin \
    && /opt/tocsin/bin/pip install --no-cache-dir -c constraints.txt ".${EXTRAS}"

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --home-dir /var/cache/tocsin tocsin \
    && install -d -o tocsin -g tocsin /var/cache/tocsin /var/lib/tocsin
COPY --from=build /opt/tocsin /opt/tocsin
# The kernels are compiled at the first start, for the processor that they find.
ENV PATH=/opt/tocsin/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/tocsin/numba \
    TMPDIR=/var/cache/tocsin \
    TOCSIN_METRICS_HOST=0.0.0.0 \
    TOCSIN_METRICS_PORT=9464
# All that Tocsin writes but a model store. As a volume, it stays writable on a read-only root.
VOLUME /var/cache/tocsin
USER 10001:10001
EXPOSE 8080 9464
HEALTHCHECK --interval=15s --timeout=5s --start-period=5m CMD ["python", "-c", \
    "import os, urllib.request as r; r.urlopen(f'http://127.0.0.1:{os.environ[\"TOCSIN_METRICS_PORT\"]}/readyz')"]
ENTRYPOINT ["tocsin"]
CMD ["worker"]
