# The app, for use with a model server. From the project's root:
#   docker build -f serving/app.Dockerfile -t legal-keras-app:1 .
FROM python:3.11-slim
COPY README.md pyproject.toml setup.py /source/
COPY legal_keras /source/legal_keras
RUN pip install --no-cache-dir '/source[app]'
ENV HOME=/tmp
USER 65534:65534
ENTRYPOINT ["legal-keras", "app", "--host=0.0.0.0"]
