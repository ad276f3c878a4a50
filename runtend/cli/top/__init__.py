"""What is behind `runtend top`. Only `app` knows the library that drives the terminal."""
