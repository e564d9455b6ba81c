# Listens to RSpec, which writes none of the usual reports by itself, and writes the event log that events.go reads.
require 'json'

if (folder = ENV.delete('GOALPOST_TEST_LOG')) && File.writable?(folder)
  listener = Class.new do
    def initialize(path)
      @log = File.open(path, 'a').tap { |file| file.sync = true }
      @seen = Hash.new(0)
    end

    def start(notification)
      @waiting = notification.count
    end

    def example_finished(notification)
      example = notification.example
      suite = File.expand_path(example.metadata[:rerun_file_path])
      name = example.full_description
      # An example without words of its own is described by its place, or by what it last expected.
      name = example.example_group.metadata[:full_description] if example.metadata[:description_args].empty?
      name += " ##{@seen[[suite, name]]}" if (@seen[[suite, name]] += 1) > 1
      error = example.exception
      @waiting -= 1
      @failed ||= error
      write(event: 'test', suite: suite, name: name, outcome: example.execution_result.status.to_s.sub('pending', 'skipped'),
            file: suite, line: example.metadata[:line_number], message: error ? "#{error.class}: #{error.message}"[0, 4000] : '')
    end

    def message(notification)
      file = notification.message[/An error occurred while loading (.*)\.$/, 1]
      write(event: 'broken', suite: File.expand_path(file), message: notification.message.gsub(/^#.*/, '')) if file
    end

    # RSpec closes its reporter even when a test calls exit.
    def close(_)
      write(event: 'end') if @failed || @waiting.to_i <= 0
    end

    def write(event)
      @log.puts(JSON.generate(event.transform_values { |value| value.is_a?(String) ? value.dup.force_encoding('UTF-8').scrub : value }))
    end
  end.new(File.join(folder, "#{Process.pid}.rspec"))

  # Asking for the reporter now would fix its output before the project's settings are read.
  RSpec::Core::Reporter.prepend(Module.new do
    define_method(:notify) do |event, notification|
      listener.public_send(event, notification) if %i[start example_finished message close].include?(event)
      super(event, notification)
    end
  end)
end
