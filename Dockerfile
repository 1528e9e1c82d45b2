FROM python:3.11-slim

RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 && rm -r /var/lib/apt/lists
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[opensearch,postgres,s3,temporal]" \
    && rm -r /source \
    && useradd --create-home --uid 1000 planhop \
    && install -d -o planhop /app /models

USER planhop
WORKDIR /app
# Models are downloaded on first use. Keep /models in a volume, so that this happens once.
ENV PLANHOP_CACHE=/models HF_HOME=/models/hub
EXPOSE 8000
ENTRYPOINT ["planhop"]
CMD ["serve", "--host", "0.0.0.0"]
