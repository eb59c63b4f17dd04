// Command proxy stands before an S3 server on loopback, and adds delay or faults. It prints its own
// endpoint. For each line of its input it prints the requests and the bytes fetched since the last.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"time"

	"github.com/howdah/howdah/internal/test/s3test"
)

func main() {
	port := flag.Int("port", 18300, "the server's")
	delay := flag.Duration("delay", 0, "added to each request")
	flaky := flag.Bool("flaky", false, "throttle a tenth of the requests, and cut a tenth of the replies")
	verbose := flag.Bool("v", false, "log each request")
	flag.Parse()
	log.SetFlags(log.Lmicroseconds)

	proxy := s3test.NewProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", *port)})
	proxy.Inject(func(w http.ResponseWriter, r *http.Request, server http.Handler) {
		if *verbose {
			log.Println(r.Method, r.URL, r.Header.Get("Range"))
		}
		if time.Sleep(*delay); *flaky {
			s3test.Flaky(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	})
	fmt.Println(httptest.NewServer(proxy).URL)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(proxy.Requests.Swap(0), proxy.Fetched.Swap(0))
	}
}
