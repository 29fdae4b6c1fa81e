# For Grafana's provisioning/datasources directory. The node needs embedded.listen_addr, and a token:
#   millrace token add grafana --role viewer
# Give Grafana the token's secret in the environment variable MILLRACE_GRAFANA_TOKEN.
apiVersion: 1
datasources:
  - name: Millrace
    uid: millrace
    type: grafana-postgresql-datasource
    url: 127.0.0.1:5432
    user: grafana
    secureJsonData:
      password: $MILLRACE_GRAFANA_TOKEN
    jsonData:
      database: millrace
      # With embedded.tls_cert_file, make this verify-full.
      sslmode: disable
      postgresVersion: 1500
      timescaledb: false
      maxOpenConns: 20
