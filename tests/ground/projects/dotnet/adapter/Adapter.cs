// The least of a test framework, so that the SDK's own VSTest has something to run without NuGet.
using System.Diagnostics;
using System.Reflection;
using System.Xml.Linq;
using Microsoft.VisualStudio.TestPlatform.ObjectModel;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Adapter;
using Microsoft.VisualStudio.TestPlatform.ObjectModel.Logging;

namespace Tiny;

[AttributeUsage(AttributeTargets.Method, AllowMultiple = true)]
public class TestAttribute(params object[] values) : Attribute
{
    public object[] Values => values;
    public string Skip { get; set; }
}

public static class Check
{
    /// <summary>The run settings' TestRunParameters.</summary>
    public static Dictionary<string, string> Parameters { get; internal set; }

    [StackTraceHidden]
    public static void Equal(int expected, int actual)
    {
        if (expected != actual)
            throw new Exception($"Check.Equal failed. Expected:<{expected}>. Actual:<{actual}>.");
    }
}

[FileExtension(".dll"), DefaultExecutorUri(Address), ExtensionUri(Address)]
public class Adapter : ITestDiscoverer, ITestExecutor
{
    const string Address = "executor://tiny";

    static IEnumerable<(TestCase Test, MethodInfo Method, TestAttribute Row)> Find(IEnumerable<string> sources) =>
        from source in sources
        from type in Assembly.LoadFrom(source).GetExportedTypes()
        from method in type.GetMethods()
        from row in method.GetCustomAttributes<TestAttribute>()
        select (Describe(source, $"{type.FullName}.{method.Name}", row.Values), method, row);

    // As in xUnit, only the display name has a row's values.
    static TestCase Describe(string source, string name, object[] values)
    {
        var shown = values.Select(value => value is string ? $"\"{value}\"" : value);
        return new TestCase(name, new Uri(Address), source)
        {
            DisplayName = values.Length == 0 ? name : $"{name}({string.Join(", ", shown)})",
            Id = Guid.NewGuid(),
        };
    }

    public void DiscoverTests(
        IEnumerable<string> sources, IDiscoveryContext context, IMessageLogger logger, ITestCaseDiscoverySink sink)
    {
        foreach (var found in Find(sources))
            sink.SendTestCase(found.Test);
    }

    public void RunTests(IEnumerable<string> sources, IRunContext context, IFrameworkHandle handle)
    {
        Check.Parameters = XDocument.Parse(context.RunSettings.SettingsXml).Descendants("Parameter")
            .ToDictionary(parameter => (string)parameter.Attribute("name"), parameter => (string)parameter.Attribute("value"));
        var filter = context.GetTestCaseFilter(["FullyQualifiedName", "DisplayName"], _ => null);
        foreach (var (test, method, row) in Find(sources))
        {
            if (filter?.MatchTestCase(test, name => name == "DisplayName" ? test.DisplayName : test.FullyQualifiedName) != false)
                Run(test, method, row, handle);
        }
    }

    static void Run(TestCase test, MethodInfo method, TestAttribute row, IFrameworkHandle handle)
    {
        handle.RecordStart(test);
        var result = new TestResult(test) { Outcome = TestOutcome.Skipped, ErrorMessage = row.Skip };
        var clock = Stopwatch.StartNew();
        if (row.Skip == null)
        {
            File.AppendAllLines(Environment.GetEnvironmentVariable("GROUND_MARKS"), [test.FullyQualifiedName]);
            try
            {
                method.Invoke(Activator.CreateInstance(method.DeclaringType), row.Values);
                result.Outcome = TestOutcome.Passed;
            }
            catch (TargetInvocationException thrown)
            {
                result.Outcome = TestOutcome.Failed;
                result.ErrorMessage = thrown.InnerException.Message;
                result.ErrorStackTrace = thrown.InnerException.StackTrace;
            }
        }
        result.Duration = clock.Elapsed;
        handle.RecordResult(result);
        handle.RecordEnd(test, result.Outcome);
    }

    public void RunTests(IEnumerable<TestCase> tests, IRunContext context, IFrameworkHandle handle) =>
        throw new NotSupportedException();

    public void Cancel() { }
}
