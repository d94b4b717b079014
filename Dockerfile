# Two images: build with --target embed-service or --target orchestrator.

FROM python:3.11-slim-bookworm AS base
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore
WORKDIR /build

FROM base AS wheel
COPY . .
RUN pip wheel --no-deps --wheel-dir dist .

FROM base AS common
COPY requirements requirements
RUN pip install -c requirements/constraints.txt -r requirements/sdk.txt -r requirements/service-kit.txt "psycopg[binary]"
# A new volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --create-home chaja && install -d -o chaja -g chaja /data /cache
ENV CHAJA_HOST=0.0.0.0 CHAJA_DATA_DIR=/data

FROM common AS orchestrator
RUN pip install -c requirements/constraints.txt -r requirements/ingest.txt -r requirements/orchestrator.txt
COPY --from=wheel /build/dist dist
RUN pip install --no-deps dist/*.whl
USER 10001
WORKDIR /home/chaja
EXPOSE 8080
CMD ["python", "-m", "orchestrator"]

FROM common AS embed-service
RUN pip install -c requirements/constraints.txt -r requirements/embed-service.txt
COPY --from=wheel /build/dist dist
RUN pip install --no-deps dist/*.whl
ENV HF_HOME=/cache/huggingface CHAJA_CACHE_DIR=/cache/chaja
USER 10001
WORKDIR /home/chaja
EXPOSE 50051
CMD ["python", "-m", "embed_service"]
