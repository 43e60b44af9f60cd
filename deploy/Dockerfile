# From the repository's root: docker build --file deploy/Dockerfile --tag flakewarden .
FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.13.15
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/flakewarden UV_PYTHON_DOWNLOADS=never
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-cache --no-dev --extra server --no-install-project
COPY . .
RUN uv sync --locked --no-cache --no-dev --extra server --no-editable

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home flakewarden \
    && install --directory --owner flakewarden --mode 700 /data
COPY --from=build /opt/flakewarden /opt/flakewarden
ENV PATH=/opt/flakewarden/bin:$PATH FLAKEWARDEN_DATA_DIR=/data
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.build_opener(u.ProxyHandler({})).open('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["flakewarden"]
CMD ["serve", "--host", "0.0.0.0"]
