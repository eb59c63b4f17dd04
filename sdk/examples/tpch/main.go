// Tpch serves queries 1, 3 and 6 of the TPC-H benchmark. They read Parquet, ORC, Avro, CSV or JSON:
//
//	tpchgen-cli parquet -s 1 --output-dir tpch
//	howdah run ./tpch --job-name q1 -i tpch/lineitem.parquet -o out --output-format csv
//	howdah run ./tpch --job-name q3 -i tpch/lineitem.parquet -o out --output-format csv \
//		--named-input orders=tpch/orders.parquet --named-input customer=tpch/customer.parquet
package main

import "github.com/howdah/howdah/sdk"

func main() { sdk.Serve(pricingSummary(), shippingPriority(), revenueForecast()) }

var one = sdk.NewDecimal(1, 0)
