package modeltest

import (
	"io"
	"net/http"
	"strconv"
	"strings"
)

// addControls adds the requests that the package comment lists.
func (s *Server) addControls(mux *http.ServeMux) {
	mux.Handle("POST /_script", withBody(s.Load))
	mux.Handle("POST /_append", withBody(func(steps []Step) { s.Append(steps...) }))
	mux.HandleFunc("POST /_release", func(w http.ResponseWriter, r *http.Request) {
		s.Release(r.FormValue("gate"))
		writeJSON(w, object{})
	})
	mux.HandleFunc("GET /_held", func(w http.ResponseWriter, r *http.Request) {
		gate := r.FormValue("gate")
		request, _ := s.find(r.Context(), func(request Request) bool { return request.Gate == gate })
		writeJSON(w, request)
	})
	mux.HandleFunc("GET /_log", func(w http.ResponseWriter, r *http.Request) {
		count, _ := strconv.Atoi(r.FormValue("count"))
		s.await(r.Context(), func() bool { return s.count >= count })
		requests := s.Requests()
		for i := range requests {
			if r.FormValue("raw") == "" {
				requests[i].Raw = ""
			}
		}
		writeJSON(w, requests)
	})
	mux.HandleFunc("GET /_env", func(w http.ResponseWriter, _ *http.Request) {
		variables := object{}
		for _, pair := range s.Env() {
			name, value, _ := strings.Cut(pair, "=")
			variables[name] = value
		}
		writeJSON(w, variables)
	})
}

func withBody[Body any](use func(Body)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body Body
		data, err := io.ReadAll(r.Body)
		if err == nil {
			err = decodeStrictly(data, &body)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		use(body)
		writeJSON(w, object{})
	}
}

func writeJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, encode(value))
}
